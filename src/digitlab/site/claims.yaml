# The published figures that the index holds a build against. All are about MNIST.
#
# holds_for  the settings under which a claim is comparable, where its section uses them
# figure     the anchor of the figure behind it: its number, or the name of its table's file
# result     a path into the section's results file
# near       a published estimate. Tolerance: half its last digit + 1.96 × √2 standard errors,
#            as it and this build's value are two independent estimates.
# above      a published bound. Tolerance: 1.96 standard errors of this build's value alone.
# highest, lowest
#            a published ranking. Tolerance: 1.96 × √2 standard errors of one entry.
# basis      what the standard error comes from: a share `of` n rows; `at` is the entry's value in a
#            ranking. A test recomputes each tolerance from it. A tolerance that is `measured`
#            takes its standard error from the stability section's splits.
# by_split   a path into the stability section's results, to the same figure for each split
# facts      paths to figures that the sentences quote. `remark` is always shown; `spread` (with the
#            lowest and highest of the splits) and `why` only if the claim differs.
studies:
  - title: The least-squares study
    source: “Applying binary classification by least squares to MNIST data” («Применение двоичной классификации методом наименьших квадратов к данным MNIST»), digitrain.ru/articles/546707. Its code and its random split are not available.
    holds_for: {split: random, test_size: 0.5, deskew: false, min_lit_images: 1, C: 1, cutoff: 0}
    claims:
      - claim: Accuracy for digit 3, training and test
        published: 96%
        section: binary_ols
        figure: test_confusion.csv
        holds_for: {k: 3}
        unit: share
        checks:
          - {label: "{} on training rows", result: train_accuracy, by_split: train_accuracy.*.3, near: 0.96, tolerance: 0.0079, basis: {of: 35000, digit: 0.01}}
          - {label: "{} on test rows", result: test_accuracy, by_split: test_accuracy.*.3, near: 0.96, tolerance: 0.0079, basis: {of: 35000, digit: 0.01}}
      - claim: Right answers for digit 3, on test rows
        published: over 31,000 true negatives and over 2,200 true positives
        section: binary_ols
        figure: test_confusion.csv
        holds_for: {k: 3}
        unit: count
        checks:
          - {label: "{} true negatives", result: test_confusion.0.0, by_split: true_negatives.*.3, above: 31000, tolerance: 117, basis: {of: 35000}}
          - {label: "{} true positives", result: test_confusion.1.1, by_split: true_positives.*.3, above: 2200, tolerance: 89, basis: {of: 35000}}
      - claim: Best digits, by test accuracy
        published: 0 and 1, over 98%
        section: binary_ols
        figure: by_class.csv
        unit: share
        checks:
          - {result: test_accuracy_by_digit, by_split: test_accuracy, highest: [0, 1], tolerance: 0.0021, basis: {of: 35000, at: 0.98}}
          - {label: "{} for 0", result: test_accuracy_by_digit.0, by_split: test_accuracy.*.0, above: 0.98, tolerance: 0.0015, basis: {of: 35000}}
          - {label: "{} for 1", result: test_accuracy_by_digit.1, by_split: test_accuracy.*.1, above: 0.98, tolerance: 0.0015, basis: {of: 35000}}
      - claim: Worst digits, by test accuracy
        published: 9 at 94.4%, and 5 at 94.5%
        section: binary_ols
        figure: by_class.csv
        unit: share
        checks:
          - {result: test_accuracy_by_digit, by_split: test_accuracy, lowest: [9, 5], tolerance: 0.0034, basis: {of: 35000, at: 0.945}}
          - {label: "{} for 9", result: test_accuracy_by_digit.9, by_split: test_accuracy.*.9, near: 0.944, tolerance: 0.0039, basis: {of: 35000, digit: 0.001}}
          - {label: "{} for 5", result: test_accuracy_by_digit.5, by_split: test_accuracy.*.5, near: 0.945, tolerance: 0.0039, basis: {of: 35000, digit: 0.001}}
      - claim: Mean test accuracy over digits
        published: 96.3%
        section: binary_ols
        figure: by_class.csv
        unit: share
        checks:
          - {result: mean_test_accuracy, by_split: mean_test_accuracy, near: 0.963, tolerance: 0.0033, basis: {of: 35000, digit: 0.001}}
      - claim: Residuals for digit 3
        published: not normal, and their variance not constant
        section: diagnostics
        figure: figure-2
        holds_for: {k: 3}
        unit: p
        checks:
          - {label: "not normal: Jarque–Bera {}", result: jarque_bera_p, below: 0.05, tolerance: 0}
          - {label: "not constant: Breusch–Pagan {}", result: breusch_pagan_p, below: 0.05, tolerance: 0}
      - claim: Pixels left by backward selection for digit 3
        published: 114 pixels
        section: backward_selection
        figure: path.csv
        holds_for: {k: 3, alpha: 0.05}
        unit: count
        checks:
          - {label: "{} pixels", result: n_kept, by_split: n_kept.*.3, near: 114, tolerance: measured}
        facts: {bic: n_kept_by_bic, strict: n_kept_by_alpha.0.n_kept}
        spread: The stated procedure keeps {} to {} pixels on the stability section's splits.
        why: >-
          The cause is unknown. One possibility is a loop that fails to refit. Fitting statsmodels
          once on all 784 pixels, and dropping each with a p-value above 0.05, keeps 99 to 137 over
          ten splits, as about 18 blank pixels have no p-value and so stay. That is no proof: in this
          build, stopping where BIC is lowest keeps {bic} pixels, and an alpha of 0.001 keeps {strict}.
      - claim: The multiclass model's right answers, by digit
        published: most for 1, and fewest for 5
        section: multiclass_logistic
        figure: by_class.csv
        unit: count
        checks:
          - {result: test_correct_by_digit, highest: [1], tolerance: 163, basis: {of: 35000, at: 3900}}
          - {result: test_correct_by_digit, lowest: [5], tolerance: 138, basis: {of: 35000, at: 2700}}
      - claim: What the multiclass model makes of the test 2s
        published: 2,930 correct, 6 taken for 0, and 9 taken for 1
        why: Nothing is known about why it differs. The study's code and its split are not available.
        section: multiclass_logistic
        figure: test_confusion.csv
        unit: count
        checks:
          - {label: "{} correct", result: test_confusion.2.2, near: 2930, tolerance: 144, basis: {of: 35000}}
          - {label: "{} taken for 0", result: test_confusion.2.0, near: 6, tolerance: 6.8, basis: {of: 35000}}
          - {label: "{} taken for 1", result: test_confusion.2.1, near: 9, tolerance: 8.3, basis: {of: 35000}}
      - claim: Hardest pair, by test accuracy
        published: 5 and 8
        section: pairwise_logistic
        figure: by_pair.csv
        unit: share
        checks:
          - {result: test_accuracy_by_pair, by_split: test_accuracy_by_pair, lowest: [5 and 8], tolerance: 0.0068, basis: {of: 6600, at: 0.958}}
      - claim: Four easy pairs, on test rows
        published: over 99.8% for each
        facts: {a: accuracy.0.1, b: accuracy.1.4, c: accuracy.1.6, d: accuracy.6.7}
        why: The study may have meant its training rows. On ours these pairs score {a}, {b}, {c} and {d}.
        section: pairwise_logistic
        figure: by_pair.csv
        unit: share
        checks:
          - {label: "{} for 0 and 1", result: accuracy.1.0, above: 0.998, tolerance: 0.00102, basis: {of: 7400}}
          - {label: "{} for 1 and 4", result: accuracy.4.1, above: 0.998, tolerance: 0.00102, basis: {of: 7400}}
          - {label: "{} for 1 and 6", result: accuracy.6.1, above: 0.998, tolerance: 0.00102, basis: {of: 7400}}
          - {label: "{} for 6 and 7", result: accuracy.7.6, above: 0.998, tolerance: 0.00104, basis: {of: 7100}}

  - title: The 7×7 study
    source: Section 1.1, “Logistic Regression”, of a Japanese-language R tutorial that leads from data mining to neural networks. Its rows are Kaggle's shuffle of MNIST, so only that file could match it digit for digit.
    data: [is_mnist, is_kaggle]
    holds_for: {deskew: false, block_size: 4, threshold: 127, pooled_train_rows: 28000}
    claims:
      - claim: Training accuracy of its “logistic” regression
        published: 73.99%
        section: pooled_glm
        figure: accuracy.csv
        unit: share
        checks:
          - {label: "{} by least squares", result: gaussian.train_accuracy, near: 0.7399, tolerance: 0.0073, basis: {of: 28000, digit: 0.0001}}
        facts: {binomial: binomial.train_accuracy}
        remark: Its call to glm names no family, and so fits least squares. The binomial fit that it meant gives {binomial}.
      - claim: Training accuracy of the network
        published: 70.79%
        section: one_layer_network
        figure: validation_confusion.csv
        holds_for: {learning_rate: 0.001, epochs: 1}
        unit: share
        checks:
          - {result: train_accuracy, near: 0.7079, tolerance: 0.0076, basis: {of: 28000, digit: 0.0001}}

  - title: LeCun et al. (1998)
    source: “Gradient-based learning applied to document recognition”, by LeCun, Bottou, Bengio and Haffner. Its linear classifiers are held against the penalised logistic fits here, and LeNet-5 against stroke features, though none is the same method. A lower error is better.
    holds_for: {split: official}
    claims:
      - claim: Test error, linear
        published: 12.0%
        why: The paper's classifier is linear too, but it is not this penalised logistic fit.
        section: multiclass_logistic
        figure: accuracy.csv
        holds_for: {deskew: false}
        unit: share
        checks:
          - {result: classifiers.0.error, near: 0.12, tolerance: 0.0095, basis: {of: 10000, digit: 0.001}}
      - claim: Test error, linear, deskewed
        published: 8.4%
        why: The paper's classifier is linear too, but it is not this penalised logistic fit.
        section: multiclass_logistic
        figure: accuracy.csv
        holds_for: {deskew: true}
        unit: share
        checks:
          - {result: classifiers.0.error, near: 0.084, tolerance: 0.0082, basis: {of: 10000, digit: 0.001}}
      - claim: Test error, pairwise linear
        published: 7.6%
        why: The paper's classifier is linear too, but it is not this penalised logistic fit.
        section: pairwise_logistic
        figure: vote_confusion.csv
        holds_for: {deskew: false}
        unit: share
        checks:
          - {result: classifiers.0.error, near: 0.076, tolerance: 0.0078, basis: {of: 10000, digit: 0.001}}
      - claim: Test error, LeNet-5
        published: 0.95%
        why: >-
          LeNet-5 is a convolutional network on raw pixels, and the paper has 0.8% for it with
          distortions and 0.7% for boosted LeNet-4. This is least squares on stroke features, another
          method altogether. Later methods without a network have 0.43% to 0.56%.
        section: stroke_features
        figure: test_confusion.csv
        unit: share
        checks:
          - {result: classifiers.0.error, near: 0.0095, tolerance: 0.0027, basis: {of: 10000, digit: 0.0001}}
