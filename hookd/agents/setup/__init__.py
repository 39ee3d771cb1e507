"""The parts from which each agent's registration and diagnosis are built."""
