learning_rate: 0.001
epochs: 1            # passes over the training rows
long_run_epochs: 64  # how far to go on, to compare with logistic regression
