"""From finished sections to HTML: articles, their frame, and the index with its scorecard."""
