"""Images in: readers, the preparing of pictures, splits and the bundled MNIST."""
