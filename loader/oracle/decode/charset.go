package decode

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/redoload/redoload/loader/change"
)

const (
	us7ASCII change.Charset = 1
	gb18030  change.Charset = 854
	cesu8    change.Charset = 871
)

// CharsetName returns Oracle's name of a character set that can be decoded.
func CharsetName(id change.Charset) (string, bool) {
	name, _ := charset(id)
	return name, name != ""
}

// CharsetNamed returns the id of a character set that can be decoded, by
// Oracle's name in any case.
func CharsetNamed(name string) (change.Charset, bool) {
	for id := range change.AL16UTF16 + 1 {
		if known, ok := CharsetName(id); ok && strings.EqualFold(known, name) {
			return id, true
		}
	}
	return 0, false
}

// charset returns no name for an unknown id, and no encoding for the sets that
// this package decodes itself.
func charset(id change.Charset) (string, encoding.Encoding) {
	switch id {
	case change.AL32UTF8:
		return "AL32UTF8", nil
	case change.AL16UTF16:
		return "AL16UTF16", nil
	case cesu8:
		return "UTF8", nil
	case us7ASCII:
		return "US7ASCII", nil
	case 31:
		return "WE8ISO8859P1", charmap.ISO8859_1
	case 32:
		return "EE8ISO8859P2", charmap.ISO8859_2
	case 33:
		return "SE8ISO8859P3", charmap.ISO8859_3
	case 34:
		return "NEE8ISO8859P4", charmap.ISO8859_4
	case 35:
		return "CL8ISO8859P5", charmap.ISO8859_5
	case 36:
		return "AR8ISO8859P6", charmap.ISO8859_6
	case 37:
		return "EL8ISO8859P7", charmap.ISO8859_7
	case 38:
		return "IW8ISO8859P8", charmap.ISO8859_8
	case 39:
		return "WE8ISO8859P9", charmap.ISO8859_9
	case 41:
		return "TH8TISASCII", charmap.Windows874
	case 45:
		return "VN8MSWIN1258", charmap.Windows1258
	case 46:
		return "WE8ISO8859P15", charmap.ISO8859_15
	case 170:
		return "EE8MSWIN1250", charmap.Windows1250
	case 171:
		return "CL8MSWIN1251", charmap.Windows1251
	case 174:
		return "EL8MSWIN1253", charmap.Windows1253
	case 175:
		return "IW8MSWIN1255", charmap.Windows1255
	case 177:
		return "TR8MSWIN1254", charmap.Windows1254
	case 178:
		return "WE8MSWIN1252", charmap.Windows1252
	case 179:
		return "BLT8MSWIN1257", charmap.Windows1257
	case 196:
		return "CL8KOI8R", charmap.KOI8R
	case 560:
		return "AR8MSWIN1256", charmap.Windows1256
	case japaneseEUC:
		return "JA16EUC", japanese.EUCJP
	case japaneseSJIS:
		return "JA16SJIS", japanese.ShiftJIS
	case 837:
		return "JA16EUCTILDE", japanese.EUCJP
	case 838:
		return "JA16SJISTILDE", japanese.ShiftJIS
	case 840:
		return "KO16KSC5601", korean.EUCKR
	case 846:
		return "KO16MSWIN949", korean.EUCKR
	case gbk:
		return "ZHS16GBK", simplifiedchinese.GBK
	case gb18030:
		return "ZHS32GB18030", simplifiedchinese.GB18030
	case big5:
		return "ZHT16BIG5", traditionalchinese.Big5
	case windows950:
		return "ZHT16MSWIN950", traditionalchinese.Big5
	}
	return "", nil
}

// isISO8859 reports whether the bytes 0x80 to 0x9F are the C1 control
// characters, which most tables of x/text leave out.
func isISO8859(id change.Charset) bool { return id >= 31 && id <= 39 || id == 46 }
