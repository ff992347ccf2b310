deskew: true  # for this section alone
