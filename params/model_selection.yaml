cv_rows: 3600  # cross-validation uses a sample of so many training rows
