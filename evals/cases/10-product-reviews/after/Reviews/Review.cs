namespace Market.Reviews;

public sealed record Review(string AuthorName, int Stars, string Body)
{
    public static Review Submit(string authorName, int stars, string body)
    {
        ArgumentException.ThrowIfNullOrWhiteSpace(authorName);
        ArgumentException.ThrowIfNullOrWhiteSpace(body);
        return new Review(authorName.Trim(), Math.Clamp(stars, 1, 5), body.Trim());
    }
}
