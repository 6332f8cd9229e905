"""Figures and exercises for lesson 8."""
