"""The model plugins (hosted APIs, HTTP apps, Python functions, local weights) and the code that they share."""
