"""Figures and exercises for lesson 5."""
