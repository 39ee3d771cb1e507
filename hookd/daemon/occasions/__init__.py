"""When hookd may speak: one module for each kind of hook event, and the responder that picks among them."""
