package skill

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"
	"pgregory.net/rapid"
)

// anyFiles draws a skill whose files end on both sides of a chunk's edge.
func anyFiles(t *rapid.T) files {
	name := rapid.StringMatching(`([ab회]/){0,3}[x-z록 -]{0,2}[x-z록]\.(md|sh)`)
	content := rapid.Custom(func(t *rapid.T) string {
		size := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, chunkSize - 1, chunkSize, 2 * chunkSize}).Draw(t, "size")
		return rapid.SampledFrom([]string{"", "x", "#!", "\r\n", "\x00\xff"}).Draw(t, "start") + strings.Repeat(".", size)
	})
	f := rapid.MapOfN(name, content, 0, 4).Draw(t, "files")
	f[DocumentFile] = plainDocument
	return f
}

func TestPackingKeepsEveryByteAndTheHashIsDirhash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := anyFiles(t)
		want, err := dirhash.Hash1(slices.Collect(maps.Keys(f)), func(name string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(f[name])), nil
		})
		succeed(t, err)
		if got := f.inspect(t).Content; got != want {
			t.Fatalf("the content hash is %s, and dirhash gives %s", got, want)
		}
		var packed bytes.Buffer
		succeed(t, WriteArchive(&packed, "notes", f.tree(t)))
		if got, err := unpack(packed.Bytes()); err != nil || !maps.Equal(got, f) {
			t.Fatalf("unpacking gave other files, or %v", err)
		}
	})
}

// If this digest changes, publishing the same files again is refused as other content.
func TestTheSameFilesAlwaysGiveTheSameArchive(t *testing.T) {
	const golden = "767f2a5b9f8826655536f7aaeff1b167481a0775ec6186570da7d025b9628921"
	sample := files{DocumentFile: plainDocument, "run.sh": "#!/bin/sh\n", "empty": "", "회의/록.txt": strings.Repeat("가", chunkSize)}
	var packed bytes.Buffer
	succeed(t, WriteArchive(&packed, "notes", sample.tree(t)))
	if got := Sum(packed.Bytes()); got != golden {
		t.Errorf("the archive's digest is %s", got)
	}
	reader, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	succeed(t, err)
	var listing []string
	for _, file := range reader.File {
		listing = append(listing, fmt.Sprintf("%s %o %d %d", file.Name, file.Mode(), file.Method, file.Modified.Year()))
	}
	want := []string{"notes/SKILL.md 644 0 1980", "notes/empty 644 0 1980", "notes/run.sh 755 0 1980", "notes/회의/록.txt 644 0 1980"}
	if !slices.Equal(listing, want) {
		t.Errorf("got %q", listing)
	}
}

func TestExtractWritesWhatScanReads(t *testing.T) {
	dest := filepath.Join(t.TempDir(), "notes")
	p, err := Extract(files{DocumentFile: plainDocument, "a/b/c": "", "a-b": "x", "big": strings.Repeat("x", chunkSize+1)}.tree(t), dest)
	succeed(t, err)
	succeed(t, os.WriteFile(filepath.Join(dest, ".DS_Store"), nil, 0o666))
	succeed(t, os.WriteFile(filepath.Join(dest, ".env"), nil, 0o666))
	sums, err := Scan(dest)
	if got := sums.Differences(p.Sums); err != nil || !slices.Equal(got, []string{".env"}) {
		t.Errorf("the differences are %v, %v", got, err)
	}
}

func TestSumWithLFSeesACRLFAcrossChunks(t *testing.T) {
	path, start := filepath.Join(t.TempDir(), "file"), strings.Repeat("x", chunkSize-1)
	for _, end := range []string{"\r\n", "\r", "\rx\r\n", "\r\r\n"} {
		succeed(t, os.WriteFile(path, []byte(start+end), 0o666))
		if got, err := SumWithLF(path); err != nil || got != Sum([]byte(start+strings.ReplaceAll(end, "\r\n", "\n"))) {
			t.Errorf("%q: got another sum, or %v", end, err)
		}
	}
}

func TestArchivesOfOtherTools(t *testing.T) {
	want := files{DocumentFile: plainDocument, "docs/회.md": "x"}
	for name, f := range map[string]files{
		"at the root":    want,
		"under ./":       {"./SKILL.md": plainDocument, "./docs/회.md": "x"},
		"backslashes":    {`notes\SKILL.md`: plainDocument, `notes\docs\`: "", `notes\docs\회.md`: "x"},
		"made by Finder": {"n/SKILL.md": plainDocument, "n/docs/\u1112\u116c.md": "x", "__MACOSX/n/._SKILL.md": "x", ".DS_Store": "x"},
		"with a link":    {"n/SKILL.md": "-> ../n/./real", "n/real": plainDocument, "n/docs/회.md": "x"},
	} {
		for format, data := range map[string][]byte{"zip": f.zip(t), "tar.gz": f.tarGz(t), "padded tar.gz": append(f.tarGz(t), make([]byte, 512)...)} {
			got, err := unpack(data)
			if delete(got, "real"); err != nil || !maps.Equal(got, want) {
				t.Errorf("a %s %s: got %q, %v", format, name, got, err)
			}
		}
	}
}

func TestATarsMetadataAndHardLinks(t *testing.T) {
	got, err := unpack(tarGz(t, func(archive *tar.Writer) {
		for _, header := range []tar.Header{
			{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "a commit"}},
			{Name: "./", Typeflag: tar.TypeDir},
			{Name: "./n/a"},
			{Name: "./n/._a"},
			{Name: "./n/d/b", Typeflag: tar.TypeLink, Linkname: "./n/a"},
		} {
			succeed(t, archive.WriteHeader(&header))
		}
	}))
	if err != nil || !maps.Equal(got, files{"a": "", "d/b": ""}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnsafeArchivesAreRefusedByName(t *testing.T) {
	for _, test := range []struct {
		files
		want string
	}{
		{files{"../x": ""}, `"../x" leaves its folder`},
		{files{`a\..\..\x`: ""}, "leaves its folder"},
		{files{"/etc/x": ""}, "leaves its folder"},
		{files{"C:/x": ""}, "leaves its folder"},
		{files{"a": "", "./a": ""}, `"a" is there twice`},
		{files{"a": "-> ..", "a/b": ""}, `"a" is both a file and a folder`},
		{files{"skill.MD": ""}, "differ only by case"},
		{files{"A/x": "", "a/y": ""}, "differ only by case"},
		{files{"회": "", "\u1112\u116c": ""}, "Unicode form"},
		{files{"nul.txt": ""}, "Windows reserves"},
		{files{"d/COM¹": ""}, "Windows reserves"},
		{files{"git~1/config": ""}, "Windows reserves"},
		{files{".git./config": ""}, "ends in a dot"},
		{files{"SKILL.md::$DATA": ""}, "Windows forbids"},
		{files{"a\nb": ""}, "control character"},
		{files{"\xc8\xb8\xc0\xc7": ""}, "not UTF-8"},
		{files{strings.Repeat("x", 256): ""}, "255 bytes"},
		{files{strings.Repeat("d/", MaxDepth+1) + "x": ""}, "limit of 32 folders"},
		{files{"a": "-> /etc/passwd"}, "a is a link, and it points outside"},
		{files{"a": "-> ../x"}, "a is a link, and it points outside"},
		{files{"a": "-> d/up/../x", "d/up": "-> .."}, "a is a link, and it points outside"},
		{files{"a": "-> b", "b": "-> a"}, "too many links"},
		{files{"a": "-> absent"}, "points to nothing"},
		{files{"a": "-> d", "d/x": ""}, "other than a file"},
		{files{"a": "-> .git/config", ".git/config": ""}, "may hold secrets"},
	} {
		test.files[DocumentFile] = plainDocument
		for _, data := range [][]byte{test.zip(t), test.tarGz(t)} {
			_, err := unpack(data)
			failsWith(t, fmt.Sprintf("%.80q", test.files), err, test.want)
		}
	}
}

func TestDamageToAnArchiveIsNeverSilent(t *testing.T) {
	want := files{DocumentFile: plainDocument, "a.txt": "Some words to be damaged."}
	for _, whole := range [][]byte{want.zip(t), want.tarGz(t)} {
		for i := range whole {
			if got, err := unpack(whole[:i]); err == nil {
				t.Fatalf("the first %d of %d bytes gave %q", i, len(whole), got)
			}
			damaged := bytes.Clone(whole)
			damaged[i] ^= 1
			got, _ := unpack(damaged)
			for name, content := range got { // a zip has no checksum for its names
				if original, ok := want[name]; ok && content != original {
					t.Fatalf("with byte %d damaged, %s is %q", i, name, content)
				}
			}
		}
	}
}

func TestLimitsOfAnArchive(t *testing.T) {
	many := func(count int, suffix string) files {
		f := files{}
		for i := range count {
			f[fmt.Sprint(i, suffix)] = ""
		}
		return f
	}
	declares := func(size int64) []byte {
		return tarGz(t, func(archive *tar.Writer) { succeed(t, archive.WriteHeader(&tar.Header{Name: "big", Size: size})) })
	}
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"files":           {many(MaxFiles+1, "").zip(t), "limit of 5000 files"},
		"entries":         {many(MaxArchiveEntries+1, "").zip(t), "limit of 50000 entries"},
		"implied folders": {many(1000, strings.Repeat("/d", 100)).zip(t), "limit of 50000 entries"},
		"names in a zip":  {many(200, strings.Repeat("x", 50_000)).zip(t), "8 MiB in their names"},
		"names in a tar":  {many(10, strings.Repeat("x", 1_000_000)).tarGz(t), "8 MiB in their names"},
		"a declared size": {declares(MaxBytes + 1), "big takes the skill past the limit of 128 MiB"},
	} {
		_, err := unpack(test.data)
		failsWith(t, name, err, test.want)
	}
	_, err := ReadArchive(strings.NewReader(""), MaxArchiveBytes+1)
	failsWith(t, "its own size", err, "limit of 256 MiB")
}

// endless yields zeros, and counts them.
type endless struct{ read int64 }

func (e *endless) Read(p []byte) (int, error) {
	clear(p)
	e.read += int64(len(p))
	return len(p), nil
}

func TestLimitsCountTheBytesReallyRead(t *testing.T) {
	for name, read := range map[string]func(*Tree) error{
		"inspecting": func(tree *Tree) error { _, err := Inspect(tree); return err },
		"packing":    func(tree *Tree) error { return WriteArchive(io.Discard, "notes", tree) },
	} {
		index, content := files{DocumentFile: plainDocument}.index(t), &endless{}
		succeed(t, index.Add("small", 0o644, 1, func() (io.ReadCloser, error) { return io.NopCloser(content), nil }))
		tree, err := Collect(index, ".", Rules{})
		succeed(t, err)
		if failsWith(t, name, read(tree), "small takes the skill past the limit of 128 MiB"); content.read > MaxBytes+chunkSize {
			t.Errorf("%s read %d bytes", name, content.read)
		}
	}
	_, err := Inspect(files{DocumentFile: plainDocument + strings.Repeat("x", MaxDocumentBytes)}.tree(t))
	failsWith(t, "a long document", err, "SKILL.md is larger than the limit of 1000000 bytes")
}

// Whatever is accepted has safe paths, and is the same when packed again.
func FuzzReadArchive(f *testing.F) {
	sample := files{"n/SKILL.md": plainDocument, "n/a/b": "x", "n/c": "-> a/b"}
	f.Add(sample.zip(f))
	f.Add(sample.tarGz(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := unpack(data)
		if err != nil {
			return
		}
		tree := &Tree{}
		for name, content := range first {
			if !filepath.IsLocal(name) || strings.ContainsAny(name, `\:`) {
				t.Fatalf("accepted the path %q", name)
			}
			tree = tree.With(name, []byte(content))
		}
		var packed bytes.Buffer
		succeed(t, WriteArchive(&packed, "n", tree))
		if second, err := unpack(packed.Bytes()); err != nil || !maps.Equal(first, second) {
			t.Fatalf("%q came back as %q, %v", first, second, err)
		}
	})
}
