"""Figures and exercises for lesson 7."""
