"""Automata with guards, after Gransden, Walkinshaw and Raman (CICM 2014, sections 2.3 and 3.2).

tree, splits   the default classifier: a decision tree
scikit         the other classifiers
cells          sorts the uses of one event by what their values predict
conditions     writes the guard of some cells as briefly as it can
efsm           the learner
"""
