cv_rows: 4500  # cross-validation uses a sample of so many training rows
