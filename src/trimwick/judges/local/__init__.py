"""The local judge: rules first, then two small models that run on a CPU."""
