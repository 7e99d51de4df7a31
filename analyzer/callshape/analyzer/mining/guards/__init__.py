"""Automata with guards, after Gransden, Walkinshaw and Raman (CICM 2014, sections 2.3 and 3.2).

columns        values as small integers, for numpy
examples       what a classifier learns from, and how its worth is counted
tree, splits   the default classifier: a decision tree
scikit         the other classifiers
cells          sorts the uses of one event by what their values predict
alphabet       spells the traces in those cells
conditions     writes the guard of some cells as briefly as it can
efsm           the learner
habits         what takes the place of guards in a varied Coq theory
"""
