struct FileSystemRegistryImpl {
  virtual ~FileSystemRegistryImpl() {}
} registry;

// Real builds without the client have this text too.
const char* example_path = "gs://bucket";
