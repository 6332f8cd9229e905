"""Figures and exercises for lesson 4."""
