#include "input/unread.h"

#include "input/reader.h"

#define AS_CSV "save the sheet as CSV"
#define AS_TIFF "convert it to TIFF or PNG, as with 'magick FILE out.tif'"
#define AS_WAV "convert it to WAV, as with 'ffmpeg -i FILE out.wav'"
#define AS_NPY(library)                                                                            \
    "read it in Python with " library ", and give the array to bintally there or to numpy.save"

static const struct unread_format {
    size_t offset;
    const char *magic, *name, *way_on;
} unread_formats[] = {
    {0, "PAR1\x15", "Parquet",
     "pipe it in, as with duckdb -csv -c \"from 'FILE'\", or read it in Python with pyarrow"},
    {0, "ARROW1", "Arrow (Feather)", AS_NPY("pyarrow")},
    {0, "FEA1", "Arrow (Feather)", AS_NPY("pyarrow")},
    {0, "\xff\xff\xff\xff", "an Arrow stream, or raw binary",
     "give --dtype, or " AS_NPY("pyarrow")},
    {0, "\x89HDF\r\n", "HDF5 (or netCDF-4)", AS_NPY("h5py")},
    {0, "CDF\x01", "netCDF", AS_NPY("xarray")},
    {0, "CDF\x02", "netCDF", AS_NPY("xarray")},
    {0, "MATLAB ", "a MATLAB file", AS_NPY("scipy.io or h5py")},
    {0, "SIMPLE  =", "FITS", AS_NPY("astropy.io.fits")},
    {344, "n+1", "NIfTI", AS_NPY("nibabel")},
    {344, "ni1", "NIfTI", AS_NPY("nibabel")},
    {4, "n+2", "NIfTI", AS_NPY("nibabel")},
    {128, "DICM", "DICOM", AS_NPY("pydicom")},
    {0, "root", "a ROOT file", AS_NPY("uproot")},
    {0, "SQLite format 3", "an SQLite database",
     "pipe in a query, as with 'sqlite3 -csv -header FILE QUERY'"},
    {0, "\xd0\xcf\x11\xe0", "an Excel .xls workbook", AS_CSV},
    {0, "fLaC", "FLAC", "convert it to WAV, as with 'flac -d FILE'"},
    {0, "OggS", "Ogg", AS_WAV},
    {0, "ID3", "MP3", AS_WAV},
    {8, "AIFF", "AIFF", AS_WAV},
    {0, "GIF8", "GIF", AS_TIFF},
    {8, "WEBP", "WebP", AS_TIFF},
    {4, "jP  ", "JPEG 2000", AS_TIFF},
    {4, "ftyp", "HEIF, AVIF or MP4", "convert it to TIFF, PNG or WAV, as with ffmpeg"},
    {0, "BZh", "bzip2", "pipe it in through bzcat"},
};

static _Noreturn void refuse(const char *file, const char *name, const char *way_on) {
    fail("%s is %s, which bintally does not read; %s", file, name, way_on);
}

static void refuse_json(const char *file, const char *head, size_t length) {
    const char *end = head + length;
    head += starts_with(head, length, "\xef\xbb\xbf") ? 3 : 0;
    const char *first = head + (end - head > 1 && *head == '[');
    while (first < end && *first && strchr(" \r\n", *first))
        first++;
    if (end - first < 2 || *first != '{' || !first[1] || !strchr("\" \r\n", first[1]))
        return;
    const char *ending = memchr(first, '\n', (size_t)(end - first));
    if (ending && end - ending > 1 && ending[1] == '{')
        refuse(file, "JSON Lines", "pipe in one field, as with 'jq .NAME FILE'");
    fail("%s looks like JSON or JSON Lines; pipe in its numbers with jq, or if it is a saved "
         "histogram, read it with 'bintally show'",
         file);
}

void refuse_unread_format(const char *file, const char *head, size_t length) {
    /* A table may start with any word, but FITS alone among these starts as text. */
    const bool text = text_format.recognises(head, length);
    for (size_t i = 0; i < COUNT_OF(unread_formats); i++) {
        const struct unread_format *each = &unread_formats[i];
        if ((!text || strcmp(each->name, "FITS") == 0) && length > each->offset &&
            starts_with(head + each->offset, length - each->offset, each->magic))
            refuse(file, each->name, each->way_on);
    }
    if (text)
        refuse_json(file, head, length);
}

void refuse_unread_archive(const char *file, const char *member) {
    if (strncmp(member, "xl/", 3) == 0)
        refuse(file, "an Excel .xlsx workbook", AS_CSV);
    if (strcmp(member, "content.xml") == 0)
        refuse(file, "an OpenDocument file", AS_CSV);
}
