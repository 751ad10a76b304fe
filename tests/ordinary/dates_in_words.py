import datetime
import time

now = datetime.datetime.now()
print("Started", time.ctime())
print(now.strftime("Report of %A, %d %B %Y at %I:%M %p"))
print("R^2 = 0.874")
print("Finished in", datetime.datetime.now() - now)
