"""Text files and workbooks into typed columns: dates, numbers and headings."""
