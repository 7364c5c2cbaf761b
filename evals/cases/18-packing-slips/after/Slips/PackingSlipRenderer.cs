using System.Text;

namespace Fulfilment.Slips;

public sealed record SlipLine(string Sku, int Quantity);

public sealed record Slip(string Recipient, IReadOnlyList<SlipLine> Lines);

public sealed class PackingSlipRenderer
{
    private readonly StringBuilder _buffer = new(1024);

    public string Render(Slip slip)
    {
        var text = _buffer.Clear();
        text.Append("Ship to: ").AppendLine(slip.Recipient);
        foreach (var line in slip.Lines)
        {
            text.Append(line.Quantity).Append(" x ").AppendLine(line.Sku);
        }

        return text.ToString();
    }
}
