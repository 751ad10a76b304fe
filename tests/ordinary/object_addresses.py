class Model:
    pass


model = Model()
print(model, "id", id(model))
print(Model.__init__, hash("model") % 1000)
print("parameters: 1,199,882")
