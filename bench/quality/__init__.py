"""Fits the relevance weights, and measures surfacing on corpora that the fit has not seen."""
