# Settings for every section that uses them. Edit one, then run `make report`.

k: 3                     # the digit that least squares tells from the rest
cutoff: 0                # it says yes where its score is above this

dataset: mnist           # or the path of a folder of pictures, a table or a file of arrays
split: random            # or official: the data set's own training and test images
seed: 0                  # for the random split and the example images
test_size: 0.5           # the share of the images that a random split holds out
deskew: false            # true shears each image upright

min_lit_images: 1        # least squares drops pixels lit in fewer training images
C: 1                     # logistic regression: a smaller C is a stronger penalty
solutions: true          # false leaves out the exercises' solutions, for handing out

# The 7x7 study: pooled_glm and one_layer_network.
pooled_rows: 42000       # the first rows of the file, or all of a smaller one
pooled_train_rows: auto  # two thirds of them
block_size: auto         # the side of a block: 4 for 28x28 images
threshold: 127           # a block is lit if any pixel is above this, of 255

# Your own data. The build says how it read the file; these override it.
# labels: labels.csv     # if they are in a file of their own
# prepare: true          # remove the paper, crop and centre, as for scans; or sheets, for whole pages
# label_column: first    # first, last, or a column's name or number
# pixel_range: 0..255    # background..full ink
# image_size: 28
# skip_rows: 2           # lines above the header or the first image
# max_rows: 10000        # use only so many images
# transpose: true        # for images stored column by column
# corrections: fixed.csv # rows or files with their right labels
# class_names: [cat, dog]
