struct RetryingGcsFileSystem {
  virtual ~RetryingGcsFileSystem() {}
} client;
