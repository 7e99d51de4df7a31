"""The default learner. `learner` runs the other modules in turn."""
