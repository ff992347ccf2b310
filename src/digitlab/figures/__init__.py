"""Results in; sentences, figures and tables out."""
