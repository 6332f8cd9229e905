"""Figures and exercises for lesson 1."""
