"""The PDF report: its words, its tables, its charts and the Typst template that lays them out."""
