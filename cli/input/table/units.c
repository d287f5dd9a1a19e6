#include "input/table/units.h"

/* A line for each kind of quantity, with currencies first. */
static const char *const units[] = {
    " $ € £ ¥ ₹ ₩ ₽ ₺ ₪ ¢ R$ US$ A$ C$ HK$ NZ$ "
    "kr kr. zł Kč Fr. Rs USD EUR GBP JPY CHF CNY INR CAD AUD SEK NOK DKK PLN BRL ",
    " ps ns us µs μs ms s sec secs msec usec second seconds m min mins minute minutes "
    "h hr hrs hour hours d day days week weeks year years ",
    " b B bit bits byte bytes k K M G T P kb kB KB Mb MB Gb GB TB PB Ki Mi Gi Ti "
    "KiB MiB GiB TiB PiB bps kbps Mbps Gbps kbit Mbit Gbit ",
    " pm nm um µm μm mm cm m km in ft yd mi px ",
    " ng ug µg μg mg g kg t oz lb lbs ",
    " ul µl μl ml mL l L ",
    " % ‰ ppm ppb ",
    " ° °C °F ℃ K deg rad ",
    " Hz kHz MHz GHz rpm ",
    " uV µV mV V kV ",
    " nA uA µA mA A ",
    " mW W kW MW GW dB dBm ",
    " eV keV MeV GeV TeV J kJ MJ Wh kWh MWh cal kcal ",
    " Pa hPa kPa MPa mbar bar psi ",
};

unsigned quantities_of(span unit) {
    /* A rate, such as MB/s, goes by what stands before its slash. */
    const char *slash = memchr(unit.begin, '/', span_length(unit));
    unit.end = slash ? slash : unit.end;
    if (span_length(unit) == 0 || span_length(unit) > MAX_UNIT_BYTES ||
        memchr(unit.begin, ' ', span_length(unit)))
        return 0;
    char word[MAX_UNIT_BYTES + 3];
    snprintf(word, sizeof word, " %.*s ", (int)span_length(unit), unit.begin);
    unsigned found = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        found |= (unsigned)(strstr(units[i], word) != NULL) << i;
    return found;
}
