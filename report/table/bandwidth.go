package table

// Bandwidth returns bytes per second in binary units: "1.50 GiB/s".
func Bandwidth(rate float64) Cell {
	cell := Bytes(rate)
	if cell.Numeric {
		cell.Text += "/s"
	}
	return cell
}
