"""Founder Mode: from an outcome, through a blueprint that the person approves, to a company."""
