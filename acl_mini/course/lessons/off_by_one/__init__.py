"""Figures and exercises for lesson 11."""
