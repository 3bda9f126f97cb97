"""What a laboratory keeps: samples, their images, the jobs that analyse them, people's edits and accounts."""
