"""Reads classes and their annotations into plain descriptions. Touches no Context."""
