"""Figures and exercises for lesson 6."""
