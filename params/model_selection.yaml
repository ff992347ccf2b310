cv_rows: 6000  # cross-validation uses a sample of so many training rows
