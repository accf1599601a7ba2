"""Performs a Job."""

from ...protocol import Job
from . import matrices, standard, varied

job = Job.from_command_line()
job.choose(*standard.NETWORKS, *varied.NETWORKS, matrices.matrices).measure().send()
