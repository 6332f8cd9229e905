"""Figures and exercises for lesson 2."""
