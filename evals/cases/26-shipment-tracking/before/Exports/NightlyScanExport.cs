using System.Text.Json;
using Courier.Data;

namespace Courier.Exports;

public sealed class NightlyScanExport(ScanRepository scans)
{
    public void WriteTo(TextWriter output)
    {
        foreach (var scan in scans.CustomerFacing())
        {
            output.WriteLine(JsonSerializer.Serialize(scan));
        }
    }
}
