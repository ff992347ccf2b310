alpha: 0.05  # remove pixels until every p-value is at most this
