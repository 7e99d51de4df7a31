"""Measures how true learned models are.

accuracy, dot          precision and recall against a reference automaton
folds, negatives       sensitivity and specificity on traces that were held out
experiments, walks     the steering paper's experiments, on generated models and traces
"""
