"""Figures and exercises for lesson 10."""
