"""Figures and exercises for lesson 12."""
