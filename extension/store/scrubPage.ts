const HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };

/**
 * Zeroes the gap in a b-tree page between its cell pointers and its cells. SQLite's `secure_delete` zeroes what is
 * deleted, but a row that moves to another page leaves a copy there, which would outlive its erasure.
 * Every other kind of page begins with a page number, whose first byte is below 2 in any file under 512 GB.
 */
export function scrubPage(page: Uint8Array): void {
  const header = HEADER_BYTES[page[0] ?? 0];
  if (header === undefined) return;
  const view = new DataView(page.buffer, page.byteOffset, page.length);
  page.fill(0, header + 2 * view.getUint16(3), view.getUint16(5));
}
