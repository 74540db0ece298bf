function [prediction, outputs] = hijax_predict(model, numbers, texts)
%HIJAX_PREDICT Predict with a model that hijax exported as a .mat file.
%   prediction = HIJAX_PREDICT(load('model.mat'), numbers, texts)
%
%   numbers has a row for each sample and the columns named in model.numeric, with NaN for a
%   missing value. texts is a cell array with the columns named in model.text, with '' for a
%   missing value; leave it out if there are none. For a classifier, prediction holds the labels
%   and outputs the probability of each of model.classes.

if nargin < 3, texts = cell(size(numbers, 1), 0); end
if isempty(model.numeric), numbers = zeros(size(texts, 1), 0); end
assert(size(numbers, 2) == numel(model.numeric), 'numbers needs a column for each of model.numeric.');
assert(size(texts, 2) == numel(model.text), 'texts needs a column for each of model.text.');
row = @(values) reshape(values, 1, []);

missing = isnan(numbers);
fill = repmat(row(model.fill), size(numbers, 1), 1);
numbers(missing) = fill(missing);
distance = (numbers(:, model.skewed) - row(model.origin)) ./ row(model.width);
categories = false(size(numbers, 1), numel(model.category));
for k = 1:numel(model.category)
    cells = texts(:, model.category_column(k));
    categories(:, k) = strcmp(cells, model.category{k}) ...
        | (isempty(model.category{k}) & cellfun(@isempty, cells));
end
features = [numbers, sign(distance) .* log1p(abs(distance)), missing(:, model.gappy), categories];
features = (features - row(model.centre)) ./ row(model.spread);

[layers, members] = size(model.weights);
outputs = 0;
for member = 1:members
    values = features;
    for layer = 1:layers
        values = values * model.weights{layer, member} + model.biases{layer, member};
        if layer < layers, values = tanh(values); end
    end
    if ~isempty(model.classes)
        values = exp(values - max(values, [], 2));
        values = values ./ sum(values, 2);
    end
    outputs = outputs + values / members;
end

prediction = outputs;
if ~isempty(model.classes)
    [~, best] = max(outputs, [], 2);
    prediction = reshape(model.classes(best), [], 1);
end
end
