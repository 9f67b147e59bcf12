package decode

import (
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	_ "time/tzdata" // a host without zone files must still know the regions
)

// Region ids from baseRegions up are other names for the id in their low bits.
const baseRegions = 512

var loadedRegions [baseRegions]atomic.Pointer[time.Location] //nolint:gochecknoglobals // a cache of constants: loading a zone reads a file

// region returns the zone of one of Oracle's region ids. It is UTC for an
// unknown id, which loses nothing of the instant.
func region(id int) *time.Location {
	const kathmandu, katmandu = 797, 282 // the one alias that breaks the rule
	if id == kathmandu {
		id = katmandu
	}
	id %= baseRegions
	zone := loadedRegions[id].Load()
	if zone == nil {
		var err error
		if zone, err = time.LoadLocation(regionName(id)); err != nil {
			zone = time.UTC
		}
		loadedRegions[id].Store(zone)
	}
	return zone
}

func regionName(id int) string {
	next, area := 0, ""
	for word := range strings.FieldsSeq(regionNames) {
		if number, prefix, ok := strings.Cut(word, ":"); ok {
			next, _ = strconv.Atoi(number)
			area = strings.TrimPrefix(prefix, "/")
		} else if next++; next-1 == id {
			return area + word
		}
	}
	return "UTC"
}

// RegionSpelling returns a region's name in the case that SplitZoned gives it. Any other text stays as it is.
func RegionSpelling(name string) string {
	for id := range baseRegions {
		if known := regionName(id); strings.EqualFold(known, name) {
			return known
		}
	}
	return name
}

// ParseZone reads a zone as DBTIMEZONE gives it: an offset or a region.
func ParseZone(name string) (*time.Location, error) {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}

// regionNames lists runs of consecutive ids, each led by its first id and its
// area. The ids are Oracle's, as published in TimeZoneMap of ojdbc-types by
// A2 Rešitve d.o.o. (github.com/averemee-si/ojdbc-types, Apache-2.0).
const regionNames = `
1:Etc/ GMT GMT-14 GMT-13 GMT-12 GMT-11 GMT-10 GMT-9 GMT-8 GMT-7 GMT-6 GMT-5 GMT-4 GMT-3 GMT-2 GMT-1 GMT+1 GMT+2 GMT+3
GMT+4 GMT+5 GMT+6 GMT+7 GMT+8 GMT+9 GMT+10 GMT+11 GMT+12 UTC UCT 30:Africa/ Algiers Luanda Porto-Novo Gaborone
Ouagadougou Bujumbura Douala Bangui Ndjamena Kinshasa Lubumbashi Brazzaville Abidjan Djibouti Cairo Malabo Asmara
Addis_Ababa Libreville Banjul Accra Conakry Bissau Nairobi Maseru Monrovia Tripoli Blantyre Bamako 59:Antarctica/
Vostok 60:Africa/ Nouakchott Casablanca El_Aaiun Maputo Windhoek Niamey Lagos Kigali Sao_Tome Dakar Freetown Mogadishu
Johannesburg Khartoum Mbabane Dar_es_Salaam Lome Tunis Kampala Lusaka Harare Ceuta 82:Antarctica/ Rothera 83:America/
Santarem 84:Asia/ Novokuznetsk 85:Antarctica/ Macquarie 86:America/ Recife Matamoros North_Dakota/Center
North_Dakota/New_Salem Bahia Kentucky/Monticello Moncton Ojinaga Indiana/Tell_City Bahia_Banderas Santa_Isabel
Argentina/San_Luis Argentina/Rio_Gallegos Argentina/La_Rioja New_York Chicago Denver Los_Angeles Juneau Yakutat
Anchorage Nome Adak Phoenix Boise Indianapolis Indiana/Marengo Indiana/Knox Indiana/Vevay Louisville Detroit Menominee
St_Johns Goose_Bay Halifax Glace_Bay Montreal Thunder_Bay Nipigon Rainy_River Winnipeg Regina Swift_Current Edmonton
Vancouver Dawson_Creek Pangnirtung Iqaluit Rankin_Inlet Cambridge_Bay Yellowknife Inuvik Whitehorse Dawson Cancun
Mexico_City Chihuahua Hermosillo Mazatlan Tijuana Anguilla Antigua Nassau Barbados Belize Cayman Costa_Rica Havana
Dominica Santo_Domingo El_Salvador Grenada Guadeloupe Guatemala Port-au-Prince Tegucigalpa Jamaica Martinique
Montserrat Managua Panama Puerto_Rico St_Kitts St_Lucia Miquelon St_Vincent Grand_Turk Tortola St_Thomas Buenos_Aires
Argentina/Ushuaia Cordoba Jujuy Catamarca Mendoza Aruba La_Paz Noronha Belem Fortaleza Araguaina Maceio Sao_Paulo
Cuiaba Porto_Velho Boa_Vista Manaus Porto_Acre Santiago Bogota Curacao Guayaquil Cayenne Guyana Asuncion Lima
Paramaribo Port_of_Spain Montevideo Caracas Scoresbysund Godthab Thule Indiana/Vincennes Indiana/Petersburg 211:/ EST
MST HST EST5EDT CST6CDT MST7MDT PST8PDT 218:America/ Indiana/Winamac Resolute Toronto Atikokan Campo_Grande
Danmarkshavn Blanc-Sablon Eirunepe Merida Monterrey Argentina/Tucuman Argentina/San_Juan 230:Antarctica/ Casey Davis
Mawson DumontDUrville Syowa Palmer McMurdo 237:America/ Argentina/Salta 238:Pacific/ Chuuk Pohnpei 240:Asia/ Kabul
Yerevan Baku Bahrain Dacca Thimphu Brunei Rangoon Phnom_Penh Harbin Shanghai Chungking Urumqi Kashgar Hong_Kong Taipei
Macao Nicosia Tbilisi Dili Calcutta Jakarta Ujung_Pandang Jayapura Tehran Baghdad Jerusalem Tokyo Amman Almaty Aqtobe
Aqtau Bishkek Seoul Pyongyang Kuwait Vientiane Beirut Kuala_Lumpur Kuching Hovd Ulaanbaatar Katmandu Muscat Karachi
Gaza Manila Qatar Riyadh 292:Asia/ Singapore Colombo Damascus Dushanbe Bangkok Ashgabat Dubai Samarkand Tashkent
Saigon Aden Yekaterinburg Omsk Novosibirsk Krasnoyarsk Irkutsk Yakutsk Vladivostok Magadan Kamchatka Anadyr Pontianak
Qyzylorda Oral Choibalsan Sakhalin 318:America/ Sitka Metlakatla North_Dakota/Beulah 321:Africa/ Juba 322:America/
Lower_Princes Kralendijk 324:Asia/ Hebron 325:America/ Creston 326:Asia/ Khandyga Ust-Nera 328:Europe/ Busingen
329:Antarctica/ Troll 330:Atlantic/ Bermuda Stanley South_Georgia Faroe Reykjavik 335:Asia/ Chita 336:Atlantic/ Azores
Madeira Canary Cape_Verde St_Helena 341:Asia/ Srednekolymsk 342:Pacific/ Bougainville 343:America/ Fort_Nelson
344:Europe/ Astrakhan 345:Australia/ Darwin Perth Brisbane Lindeman Adelaide Hobart Melbourne Sydney Broken_Hill
Lord_Howe Currie Eucla 357:Europe/ Kirov Ulyanovsk 359:Asia/ Barnaul Tomsk Yangon Famagusta Atyrau 364:Europe/ Saratov
365:/ WET CET MET EET 369:Europe/ London Belfast Dublin Tirane Andorra Vienna Minsk Brussels Sofia Prague Copenhagen
Tallinn Helsinki Paris Berlin Gibraltar Athens Budapest Rome Riga Vaduz Vilnius Luxembourg Malta Chisinau 394:America/
Punta_Arenas 395:Europe/ Monaco Amsterdam Oslo Warsaw Lisbon Bucharest Kaliningrad Moscow Samara Madrid Stockholm
Zurich Istanbul Kiev Uzhgorod Zaporozhye Simferopol Belgrade Volgograd 414:Asia/ Qostanay 415:America/ Nuuk
416:Pacific/ Kanton 417:Europe/ Kyiv 435:Indian/ Kerguelen Chagos Maldives Antananarivo Christmas Cocos Comoro Mahe
Mauritius Mayotte Reunion 450:Pacific/ Honolulu Easter Galapagos Rarotonga Fiji Gambier Marquesas Tahiti Guam Tarawa
Enderbury Kiritimati Saipan Majuro Kwajalein 466:Pacific/ Truk Ponape Kosrae Nauru Noumea Auckland Chatham Niue
Norfolk Palau Port_Moresby Pitcairn Pago_Pago Apia 481:Pacific/ Guadalcanal Fakaofo Tongatapu Funafuti Johnston Midway
Wake Efate Wallis`
