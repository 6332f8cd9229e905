"""Figures and exercises for lesson 3."""
