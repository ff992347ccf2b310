deskew: true  # for this section alone
n_components: 50  # principal components whose products are added; 70 is slower, and a little better
