"""The workloads for PyGeNN 5, on its CPU back end."""
